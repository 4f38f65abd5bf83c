import type { Place } from '../place.ts'

/** The copies of function versions at the edge. They outlast the last association, and nobody can delete them. */
export class Replicas {
  /** By a version's ARN: the distributions that hold it, and once there are none, how to stop its draining. */
  private readonly versions = new Map<string, { holders: Set<string>; cancelDraining?: () => void }>()

  constructor(
    private readonly place: Place,
    private readonly linger: (arn: string) => number,
  ) {}

  has(arn: string): boolean {
    return this.versions.has(arn)
  }

  all(): Record<string, 'associated' | 'draining'> {
    return Object.fromEntries(
      [...this.versions].map(([arn, { cancelDraining }]) => [
        arn,
        cancelDraining ? 'draining' : 'associated',
      ]),
    )
  }

  /** A distribution needs these, as well as any that edges may still be running for it. */
  hold(distribution: string, arns: string[]): void {
    for (const arn of arns) {
      const { holders = new Set<string>(), cancelDraining } = this.versions.get(arn) ?? {}
      cancelDraining?.()
      this.versions.set(arn, { holders: holders.add(distribution) })
    }
  }

  /** A distribution needs none but these any more. */
  release(distribution: string, except: string[] = []): void {
    for (const [arn, version] of this.versions) {
      if (except.includes(arn) || !version.holders.has(distribution)) continue
      version.holders.delete(distribution)
      if (version.holders.size === 0) {
        version.cancelDraining = this.place.after(this.linger(arn), () => this.versions.delete(arn))
      }
    }
  }
}
