# Objects that the running operator produced. Their times change whenever they are saved again.
now: 2100-01-01T00:00:00Z
tests:
- name: automatic sync gave up
  from: [saved/argo-cd-gave-up.yaml]
  findings:
  - {object: Application argocd/mail, reason: AutoSyncGaveUp, actions: {sync: medium}}
- name: a sync that waits for a Deployment
  from: [saved/argo-cd-sync-running.yaml]
  findings:
  - {object: Application argocd/shop, reason: SyncRunningTooLong, actions: {terminate-sync: medium}}
  working: {Application argocd/mail: true, Application argocd/shop: false}
- name: in sync after the fixes
  from: [saved/argo-cd-synced.yaml]
  findings: []
  working: {Application argocd/shop: true}
