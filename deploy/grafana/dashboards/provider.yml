apiVersion: 1
providers:
  - name: shophand
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
