groups:
  - name: orders
    rules:
      - alert: OrdersFailing
        expr: sum(rate(gateway_responses_total{service="orders", status=~"5.."}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
