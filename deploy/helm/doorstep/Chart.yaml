apiVersion: v2
name: doorstep
description: A node-local DNS cache that upgrades without losing a query, and the cluster DNS behind it
type: application
version: 0.1.0
appVersion: 0.1.0
# DaemonSets roll out by surge from 1.22 on.
kubeVersion: ">=1.22.0-0"
keywords: [dns, nodelocaldns, coredns]
