apiVersion: v2
name: child
version: 0.1.0
