apiVersion: v2
name: othello-arena
description: A whole Othello Arena, or more workers for one that runs under Compose
# The chart ships with the arena and is used only with its own release, so this never changes.
version: 1.0.0
# For sidecar containers and appArmorProfile.
kubeVersion: ">=1.30.0-0"
