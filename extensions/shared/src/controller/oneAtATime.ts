/** Wraps a refresh so that its runs never overlap. All the calls made before a run begins share that run. */
export function oneAtATime(run: () => Promise<void>): () => Promise<void> {
  let last = Promise.resolve();
  let next: Promise<void> | undefined;
  const begin = () => {
    next = undefined;
    return run();
  };
  return () => (last = next ??= last.then(begin, begin));
}
