import "./styles/frame.css";

/**
 * Colab and VS Code put outputs in a frame that is as tall as its content, or as the whole notebook.
 * Its height then says nothing about the person's window.
 */
export function markIfFramed(element: HTMLElement): void {
  const isVsCode = "vscodeThemeKind" in document.body.dataset; // It hides its frame's parent.
  element.classList.toggle("rx-framed", isVsCode || window.parent !== window);
}
