# Syncs a folder of evenkeel objects. First add the health check:
#   kubectl -n argocd patch configmap argocd-cm --patch-file deploy/argocd/argocd-cm.yaml
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: releases
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example.com/platform.git
    targetRevision: main
    path: releases
  destination:
    server: https://kubernetes.default.svc
    namespace: evenkeel
  syncPolicy:
    automated:
      prune: true
    syncOptions:
      - ServerSideApply=true
      # Not PruneLast: a renamed object is not healthy until the old one has gone and handed over.
