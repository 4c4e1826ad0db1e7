apiVersion: v2
name: unjam
description: Finds stuck Kubernetes state, explains it in Slack, and applies the fix that someone approves
type: application
version: 0.1.0
kubeVersion: ">=1.28.0-0"
