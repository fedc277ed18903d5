/** Paths come from any system, and so with either slash. */

export function lastSegment(path: string): string {
  return path.split(/[/\\]/).findLast(Boolean) ?? path;
}

/** The rest of a path that lies inside a folder. */
export function inside(folder: string, path: string): string | undefined {
  const rest = path.slice(folder.length);
  return path.startsWith(folder) && /^[/\\]./.test(rest) ? rest.slice(1) : undefined;
}
