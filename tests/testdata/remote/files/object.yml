{apiVersion: v1, kind: ConfigMap, data: {from: controller}}
