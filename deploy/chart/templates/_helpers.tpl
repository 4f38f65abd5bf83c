{{- define "evenkeel.name" -}}
{{- if contains "evenkeel" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-evenkeel{{ end -}}
{{- end }}

{{/* Cluster-wide objects carry the namespace, so that several operators can share a cluster. */}}
{{- define "evenkeel.clusterName" -}}
{{ .Release.Namespace }}:{{ include "evenkeel.name" . }}
{{- end }}

{{- define "evenkeel.labels" -}}
app.kubernetes.io/name: evenkeel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "evenkeel.metadata" -}}
name: {{ include "evenkeel.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "evenkeel.labels" . | nindent 2 }}
{{- end }}

{{- define "evenkeel.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "evenkeel.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
