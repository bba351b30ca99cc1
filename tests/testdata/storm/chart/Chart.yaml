apiVersion: v2
name: storm
version: 1.0.0
