apiVersion: v2
name: absent
version: 0.1.0
