import "./styles/frame.css";

/**
 * Colab and VS Code put outputs in a frame that is as tall as its content, or as the whole notebook.
 * Its height then says nothing about the person's window.
 */
export function markIfFramed(element: HTMLElement): void {
  element.classList.toggle("rx-framed", window.parent !== window);
}
