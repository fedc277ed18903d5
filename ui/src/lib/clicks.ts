/** Keeps the second half of a double click from pressing whatever has slid under the pointer since the first. */

let pressed: Element | null = null;

export function guardDoubleClick(event: MouseEvent): void {
  const control = event.target instanceof Element ? event.target.closest("button, a") : null;
  if (event.detail <= 1) pressed = control;
  else if (control !== pressed) {
    event.preventDefault();
    event.stopPropagation();
  }
}
