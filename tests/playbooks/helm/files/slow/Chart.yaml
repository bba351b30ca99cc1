apiVersion: v2
name: slow
version: 1.0.0
