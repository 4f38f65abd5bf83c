import { expect, onTestFinished, test, vi } from 'vitest'
import { watchSaturation } from './saturation.ts'

test('a process is saturated after a busy second, and no longer after an idle one', () => {
  const total = { idle: 0, active: 0 }
  const spy = vi.spyOn(performance, 'eventLoopUtilization').mockImplementation((since) => {
    const [idle, active] = [total.idle - (since?.idle ?? 0), total.active - (since?.active ?? 0)]
    return { idle, active, utilization: active / (idle + active) }
  })
  onTestFinished(() => spy.mockRestore())
  const isSaturated = watchSaturation()
  const after = (idle, active) => {
    total.idle += idle
    total.active += active
    return isSaturated()
  }
  expect([after(0, 500), after(100, 400), after(500, 0), after(500, 0)]).toEqual([false, true, true, false])
})
