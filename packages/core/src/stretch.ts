import { scrypt } from 'node:crypto'
import { canonical, hash } from './hash.ts'
import { lru } from './lru.ts'

/** 16 MiB and five passes. What is made with it is stored, so never change it. */
const COST = { N: 2 ** 14, r: 8, p: 5 }

const known = lru<Promise<Buffer>>(10_000)

/** A digest that is slow to guess at, for what may hold a password. A process pays for each only once. */
export function stretch(value: unknown, salt: unknown): Promise<Buffer> {
  const id = hash([value, salt], 43)
  const key =
    known.get(id) ??
    new Promise<Buffer>((resolve, reject) =>
      scrypt(canonical(value), canonical(salt), 32, COST, (error, made) => {
        if (!error) return resolve(made)
        known.delete(id)
        reject(error)
      }),
    )
  known.set(id, key)
  return key
}
