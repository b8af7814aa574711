{{/* The other templates take a role: its values, with `root`, `component`, `own` and the default names added. */}}
{{- define "doorstep.role" -}}
{{- $own := printf "%s-%s" (.root.Release.Name | trunc 45 | trimSuffix "-") .component -}}
{{- $selector := dict "app.kubernetes.io/name" "doorstep" "app.kubernetes.io/instance" .root.Release.Name "app.kubernetes.io/component" .component -}}
{{- $_ := merge . (omit .values "name" "selectorLabels") -}}
{{- $_ := set . "own" $own -}}
{{- $_ := set . "name" (.values.name | default $own) -}}
{{- $_ := set . "selectorLabels" (.values.selectorLabels | default $selector) -}}
{{- end }}

{{- define "doorstep.namespaceAndLabels" -}}
namespace: {{ .root.Release.Namespace }}
{{ include "doorstep.labels" . }}
{{- end }}

{{- define "doorstep.labels" -}}
labels:
  app.kubernetes.io/name: doorstep
  app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
  app.kubernetes.io/component: {{ .component }}
  app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* No checksum of the Corefile: `reload` applies a change, and no pod restarts. */}}
{{- define "doorstep.podMetadata" -}}
labels: {{- merge (dict) .selectorLabels .podLabels | toYaml | nindent 2 }}
{{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString .metricsPort) }}
annotations: {{- merge (dict) .podAnnotations $scrape | toYaml | nindent 2 }}
{{- end }}

{{- define "doorstep.podSettings" -}}
dnsPolicy: Default
priorityClassName: {{ .priorityClassName | quote }}
securityContext:
  seccompProfile: {type: RuntimeDefault}
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
{{- range $key := list "nodeSelector" "tolerations" "affinity" }}
{{- with get $ $key }}
{{ $key }}: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}

{{- define "doorstep.containerSettings" -}}
image: {{ printf "%s:%s" .image.repository (.image.tag | default .root.Chart.AppVersion) | quote }}
imagePullPolicy: {{ .image.pullPolicy }}
resources: {{- .resources | default dict | toYaml | nindent 2 }}
{{- end }}

{{/* The name is the chart's own even if the workload's is not, so no node-cache or CoreDNS ever mounts it. */}}
{{- define "doorstep.configMap" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .own }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
data: {{- merge (dict "Corefile" (printf "%s\n" (trim .corefile))) .files | toYaml | nindent 2 }}
{{- end }}

{{/* Pods on the host's network declare no port to select, so the target's address is spelt out. */}}
{{- define "doorstep.podMonitor" -}}
{{- if .root.Values.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .own }}
  {{- include "doorstep.namespaceAndLabels" . | nindent 2 }}
    {{- with .root.Values.podMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels: {{- toYaml .selectorLabels | nindent 6 }}
  podMetricsEndpoints:
    {{- if eq .component "cluster" }}
    - port: metrics
    {{- else }}
    - relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_ip], regex: "([^:]+)", targetLabel: __address__, replacement: "$1:{{ .metricsPort }}"}
        - {sourceLabels: [__meta_kubernetes_pod_ip], regex: "(.*:.*)", targetLabel: __address__, replacement: "[$1]:{{ .metricsPort }}"}
    {{- end }}
{{- end }}
{{- end }}
