import type { ObjectRef, Status } from '@evenkeel/core'
import {
  GROUP,
  Halt,
  type Host,
  keyOf,
  listsNamespace,
  type Managed,
  mapValues,
  pluralOf,
  requestedAt,
  steeringIn,
  wire,
} from '@evenkeel/core/hosting'
import { collectionPath, hasStatus, type KubeApi, type KubeObject } from './api.ts'
import { writeOutputs } from './outputs.ts'
import { watchSaturation } from './saturation.ts'

const FINALIZER = `${GROUP}/finalizer`
/** What `kubectl delete --cascade=orphan` adds, until the garbage collector has done its part. */
const ORPHAN = 'orphan'
const READABLE = `${GROUP}/readable`

export interface ClusterOptions {
  /** The operator's own. */
  namespace: string
  /** Those that may use the operator's AWS identity. `*` is all. */
  allowNamespaces: string[]
  /** By default, all. */
  watchNamespaces?: string[]
  /** No object keeps our finalizer, so none can be held up or lead to a deletion in AWS. */
  observeOnly?: boolean
  /** Throws unless this process may write. */
  guardWrite(): void
  exists(object: ObjectRef): boolean
}

interface Tracked {
  uid: string
  finalizers?: string[]
  /** The newest version that we have seen or written. */
  version: number
}

const pathOf = ({ kind, namespace, name }: ObjectRef) => `${collectionPath(kind, namespace)}/${name}`

/** The controller's host in a cluster. */
export class Cluster implements Host {
  readonly localFiles = false
  readonly savesSparingly = true
  readonly isSaturated = watchSaturation()
  private readonly secretUids = new Map<string, string>()
  readonly accountSpecs = new Map<string, unknown>()
  /** As the watch has shown them. */
  readonly namespaces = new Map<string, Pick<KubeObject['metadata'], 'labels' | 'annotations'>>()
  private readonly tracked = new Map<string, Tracked>()

  constructor(
    private readonly api: KubeApi,
    private readonly options: ClusterOptions,
  ) {}

  /** Takes note of an object from a watch. `news` is false for the late echo of our own writes. */
  track(
    kind: string,
    { metadata, spec = {}, status }: KubeObject,
  ): { object: Managed; news: boolean; ours: boolean } {
    const { namespace = '', name, uid, generation = 1, finalizers, annotations, deletionTimestamp } = metadata
    const object = {
      kind,
      namespace,
      name,
      uid,
      generation,
      spec: wire(spec).spec,
      status: status as Status | undefined,
      requestedAt: requestedAt(annotations),
      ...steeringIn(annotations),
      deleting: deletionTimestamp !== undefined,
      orphaned: finalizers?.includes(ORPHAN),
    }
    return {
      object,
      news: this.note(object, metadata),
      ours: !object.deleting || !!finalizers?.includes(FINALIZER),
    }
  }

  forget(object: ObjectRef): void {
    this.tracked.delete(keyOf(object))
  }

  async admit(object: Managed): Promise<void> {
    const { allowNamespaces, observeOnly } = this.options
    if (observeOnly) await this.setFinalizer(object, false)
    if (!object.spec.account && !listsNamespace(allowNamespaces, object.namespace)) {
      const message = `Namespace ${object.namespace} may not use the operator's AWS identity. Add it to the operator's --allow-namespaces, or set spec.account.`
      throw Halt.stall('NamespaceNotAllowed', message)
    }
    if (!object.deleting && !observeOnly) await this.setFinalizer(object, true)
  }

  /** A JSON Patch, because a merge would keep removed keys, and would not notice a recreated object. */
  async save(object: Managed, status: Status): Promise<void> {
    await this.patch(object, '/status', [{ op: 'add', path: '/status', value: status }])
  }

  async removeFinalizer(object: Managed): Promise<void> {
    await this.setFinalizer(object, false).catch((error) => {
      if (!hasStatus(error, 404)) throw error
    })
  }

  guardWrite(): void {
    this.options.guardWrite()
  }

  /** Read live: a cache could miss that the deletion is only the side effect of an uninstall. */
  async uninstalling({ kind }: Managed): Promise<boolean> {
    const foundations = await Promise.all([
      this.api.find(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${pluralOf(kind)}.${GROUP}`),
      this.api.find(`/api/v1/namespaces/${this.options.namespace}`),
    ])
    return foundations.some((each) => !each || each.metadata.deletionTimestamp)
  }

  async namespaceTerminating(namespace: string): Promise<boolean> {
    const found = await this.api.find(`/api/v1/namespaces/${namespace}`)
    return !found || found.metadata.deletionTimestamp !== undefined
  }

  watches(namespace: string): boolean {
    return this.options.watchNamespaces?.includes(namespace) ?? true
  }

  /** A new namespace's first object may be seen before the namespace itself. */
  async namespace(name: string) {
    return this.namespaces.get(name) ?? (await this.api.find(`/api/v1/namespaces/${name}`))?.metadata
  }

  async namespaceLabels(name: string) {
    return (await this.namespace(name))?.labels
  }

  async account(name: string) {
    return this.accountSpecs.get(name)
  }

  accounts() {
    return [...this.accountSpecs.values()]
  }

  async configMap(namespace: string, name: string) {
    const found = await this.api.find(
      `/api/v1/namespaces/${namespace}/configmaps/${encodeURIComponent(name)}`,
    )
    return found && (found.data ?? {})
  }

  async secret(namespace: string, name: string) {
    const found = await this.api.find(`/api/v1/namespaces/${namespace}/secrets/${encodeURIComponent(name)}`)
    if (!found) return undefined
    if ([undefined, 'false'].includes(found.metadata.labels?.[READABLE])) {
      throw Halt.stall('SecretNotReadable', `Secret ${name} may not be read. Label it ${READABLE}=true.`)
    }
    this.secretUids.set(`${namespace}/${name}`, found.metadata.uid)
    return mapValues(found.data, (value) => Buffer.from(value, 'base64').toString())
  }

  saltOf(namespace: string, name: string): string | undefined {
    return this.secretUids.get(`${namespace}/${name}`)
  }

  writeOutputs(object: Managed, name: string, outputs: Record<string, string>): Promise<void> {
    return writeOutputs(this.api, object, name, outputs, this.options)
  }

  private async setFinalizer(object: Managed, present: boolean, retries = 3): Promise<void> {
    const { finalizers } = this.tracked.get(keyOf(object)) ?? {}
    if (!!finalizers?.includes(FINALIZER) === present) return
    const others = (finalizers ?? []).filter((each) => each !== FINALIZER)
    const path = '/metadata/finalizers'
    try {
      // The test keeps us from dropping a finalizer that somebody has just added.
      await this.patch(object, '', [
        { op: 'test', path, value: finalizers ?? null },
        { op: 'add', path, value: present ? [...others, FINALIZER] : others },
      ])
    } catch (error) {
      if (!hasStatus(error, 409, 422) || retries === 0) throw error
      this.note(object, (await this.api.request('GET', pathOf(object))).metadata)
      await this.setFinalizer(object, present, retries - 1)
    }
  }

  private async patch(object: Managed, subresource: string, operations: object[]): Promise<void> {
    const guard = () => this.guardWrite()
    const body = [{ op: 'test', path: '/metadata/uid', value: object.uid }, ...operations]
    const sending = { body, guard, metadataOnly: true }
    const { metadata } = await this.api.request('PATCH', pathOf(object) + subresource, sending)
    if (this.tracked.has(keyOf(object))) this.note(object, metadata)
  }

  private note(object: ObjectRef, { uid, finalizers, resourceVersion }: KubeObject['metadata']): boolean {
    const before = this.tracked.get(keyOf(object))
    const version = Number(resourceVersion)
    const news = before?.uid !== uid || !(version <= before.version)
    if (news) this.tracked.set(keyOf(object), { uid, finalizers, version })
    return news
  }
}
