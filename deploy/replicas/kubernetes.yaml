# Two replicas, on a PostgreSQL that you provide. Change the lines marked "Yours". docs/deploy.md has the steps.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: relay
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app: relay}
  template:
    metadata:
      labels: {app: relay}
    spec:
      terminationGracePeriodSeconds: 45  # 5 s of preStop, 25 s for running turns, and time to close.
      shareProcessNamespace: true  # So that the pause process reaps what git leaves in the background.
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor  # A dead or cordoned node must not keep a replacement waiting.
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {app: relay}
      containers:
        - name: relay
          image: registry.example.com/relay:0.1.0  # Yours.
          envFrom:
            - secretRef: {name: relay}
          env:
            - name: RELAY_CLONE_FROM
              value: git@github.com:acme/relay-workspace.git  # Yours.
            - name: RELAY_PUBLIC_URL
              value: https://relay.example.com  # Yours.
            - name: RELAY_TRUSTED_PROXIES
              value: 192.0.2.0/24  # Yours: the addresses of the ingress controller.
            - name: GIT_SSH_COMMAND
              value: >-
                ssh -i /etc/relay-ssh/key -o UserKnownHostsFile=/etc/relay-ssh/known_hosts
                -o StrictHostKeyChecking=yes -o BatchMode=yes -o ConnectTimeout=10
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:  # Ten minutes for the clone.
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:  # 503 only while this replica cannot store an event.
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 4
            failureThreshold: 2
          livenessProbe:  # Any answer passes, 503 too: a restart does not bring a database back.
            exec:
              command:
                - python
                - -c
                - import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080, timeout=8); c.request('GET', '/healthz'); c.getresponse()
            periodSeconds: 15
            timeoutSeconds: 10
            failureThreshold: 4
          lifecycle:
            preStop:  # Until the Service has stopped sending requests here.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 512Mi, ephemeral-storage: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: workspace, mountPath: /workspace}
            - {name: tmp, mountPath: /tmp}
            - {name: ssh, mountPath: /etc/relay-ssh, readOnly: true}
      volumes:
        - {name: workspace, emptyDir: {}}  # The database and the remote can rebuild it.
        - {name: tmp, emptyDir: {}}
        - name: ssh
          secret: {secretName: relay-ssh, defaultMode: 288}  # 0440
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: relay
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow  # With the database down no pod is ready, and nodes must still drain.
  selector:
    matchLabels: {app: relay}
---
apiVersion: v1
kind: Service
metadata:
  name: relay
spec:
  selector: {app: relay}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: relay
spec:
  ingressClassName: traefik  # Yours.
  tls:
    - {hosts: [relay.example.com], secretName: relay-tls}  # Yours.
  rules:
    - host: relay.example.com  # Yours.
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: relay, port: {name: http}}
