apiVersion: v2
name: rendered
version: 1.0.0
