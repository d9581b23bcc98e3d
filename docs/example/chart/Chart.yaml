apiVersion: v2
name: menu
description: The service that the guide to CI checks
version: 1.0.0
