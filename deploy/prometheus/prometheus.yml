global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: shophand
    # A name has one address for each replica.
    dns_sd_configs:
      - names: [gateway, agent, adapters, approval, memory, audit]
        type: A
        port: 9400
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service
