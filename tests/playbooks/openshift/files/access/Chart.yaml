apiVersion: v2
name: access
version: 1.0.0
