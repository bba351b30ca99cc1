apiVersion: v2
name: given
version: 1.0.0
description: Renders the templates in the value objects.
