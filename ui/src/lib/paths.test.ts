import { expect, test } from "vitest";

import { inside, lastSegment } from "./paths";

test("a path lies in a folder only up to a slash, of either kind", () => {
  expect(inside("/home/dev/.agent", "/home/dev/.agent/tasks/a")).toBe("tasks/a");
  expect(inside("/home/dev/.agent", "/home/dev/.agent-work/tasks/a")).toBeUndefined();
  expect(inside("C:\\code", "C:\\code\\app")).toBe("app");
  expect(inside("/code", "/code")).toBeUndefined();
});

test("a folder's name is its last part", () => {
  expect(["/code/app/", "C:\\code\\app", "app"].map(lastSegment)).toEqual(["app", "app", "app"]);
});
