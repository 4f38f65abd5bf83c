import { ecr } from '../ecr/registry.ts'
import type { SimulatedService } from '../service.ts'
import { ecs } from './ecs.ts'

export { ecr, ecs }

export const ecsServices: SimulatedService[] = [ecs, ecr]
