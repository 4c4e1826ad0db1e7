apiVersion: v2
name: flags
version: 1.0.0
