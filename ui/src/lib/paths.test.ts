import { expect, test } from "vitest";

import { inside, lastSegment } from "./paths";

test("a path lies in a folder only up to a slash, of either kind", () => {
  expect(inside("/home/dev/.claude", "/home/dev/.claude/tasks/a")).toBe("tasks/a");
  expect(inside("/home/dev/.claude", "/home/dev/.claude-work/tasks/a")).toBeUndefined();
  expect(inside("C:\\code", "C:\\code\\app")).toBe("app");
  expect(inside("/code", "/code")).toBeUndefined();
});

test("a folder's name is its last part", () => {
  expect(["/code/app/", "C:\\code\\app", "app"].map(lastSegment)).toEqual(["app", "app", "app"]);
});
