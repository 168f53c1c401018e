const SHORTEST_PAUSE = 2_000;
const LONGEST_PAUSE = 30_000;
const PAUSE_PER_WORK = 4;

/**
 * Repeats `step` while the page is in view, until it returns true. A slow service is asked less often.
 * A failure shows in `problem` until a step succeeds. Returns a function that takes a step at once.
 */
export function follow(problem, step) {
  let timer;
  let turn = Promise.resolve();
  const refresh = () => (turn = turn.then(takeStep));
  const refreshIfSeen = () => document.hidden || refresh();

  async function takeStep() {
    clearTimeout(timer);
    const began = performance.now();
    const [isDone, message] = await step().then(
      (result) => [result, ""],
      (error) => [error.status === 404, error.message],
    );
    if (problem.textContent !== message) problem.textContent = message;
    const pause = Math.max(SHORTEST_PAUSE, PAUSE_PER_WORK * (performance.now() - began));
    if (!isDone) timer = setTimeout(refreshIfSeen, Math.min(pause, LONGEST_PAUSE));
  }

  document.addEventListener("visibilitychange", refreshIfSeen);
  refresh();
  return refresh;
}

/** Calls `draw` only for a value that differs from the last one drawn. */
export function whenChanged(draw) {
  let drawn;
  return async (value) => {
    const text = JSON.stringify(value);
    if (text !== drawn) await draw(value);
    drawn = text;
  };
}
