{{- if .Values.clusterDNS.enabled }}
{{- $role := dict "root" . "component" "cluster" "values" .Values.clusterDNS }}
{{- include "doorstep.role" $role }}
{{- with $role }}
{{- $_ := set . "corefile" (include "doorstep.clusterCorefile" .) }}
{{ include "doorstep.configMap" . }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .own }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .root.Release.Namespace }}:{{ .own }}
  {{- include "doorstep.labels" . | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [services, pods, namespaces]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ .root.Release.Namespace }}:{{ .own }}
  {{- include "doorstep.labels" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ .root.Release.Namespace }}:{{ .own }}
subjects:
  - kind: ServiceAccount
    name: {{ .own }}
    namespace: {{ .root.Release.Namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .service.name | default .name | quote }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
spec:
  selector: {{- toYaml .selectorLabels | nindent 4 }}
  {{- with .service.clusterIP }}
  clusterIP: {{ quote . }}
  {{- end }}
  ports:
    - {name: dns, port: 53, protocol: UDP}
    - {name: dns-tcp, port: 53, protocol: TCP}
    - {name: metrics, port: {{ .metricsPort }}, protocol: TCP}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .name | quote }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- toYaml .selectorLabels | nindent 6 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name | quote }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
spec:
  {{- if not (kindIs "invalid" .values.replicas) }}
  replicas: {{ .values.replicas }}
  {{- end }}
  selector:
    matchLabels: {{- toYaml .selectorLabels | nindent 6 }}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}
  template:
    metadata: {{- include "doorstep.podMetadata" . | nindent 6 }}
    spec:
      {{- include "doorstep.podSettings" . | nindent 6 }}
      serviceAccountName: {{ .own }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- toYaml .selectorLabels | nindent 14 }}
      containers:
        - name: coredns
          {{- include "doorstep.containerSettings" . | nindent 10 }}
          args:
            - -conf=/etc/coredns/Corefile
            {{- with .extraArgs }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with .env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: dns, containerPort: 53, protocol: UDP}
            - {name: dns-tcp, containerPort: 53, protocol: TCP}
            - {name: metrics, containerPort: {{ .metricsPort }}, protocol: TCP}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [NET_BIND_SERVICE]
          livenessProbe:
            httpGet: {port: 8080, path: /health}
            timeoutSeconds: 5
            failureThreshold: 10
          readinessProbe:
            httpGet: {port: 8181, path: /ready}
            periodSeconds: 2
            timeoutSeconds: 5
          volumeMounts:
            - {name: config-volume, mountPath: /etc/coredns, readOnly: true}
      volumes:
        - name: config-volume
          configMap:
            name: {{ .own }}
{{- include "doorstep.podMonitor" . }}
{{- end }}
{{- end }}
