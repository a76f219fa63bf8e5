apiVersion: v1
kind: Namespace
metadata:
  name: tejun
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
# Kubernetes tasks run apart from Tejun's own secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: tejun-tasks
  labels:
    pod-security.kubernetes.io/enforce: baseline
