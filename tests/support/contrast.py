"""Measures whether a view is legible."""

# The lowest contrast between any text in the view and what is really behind it.
LOWEST_CONTRAST = """root => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const paint = colour => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
      .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = el => el ? (behind(el.parentElement), paint(getComputedStyle(el).backgroundColor))
    : paint("white");
  const hasText = el => el.matches("textarea")
    || [...el.childNodes].some(n => n.nodeType === 3 && n.data.trim());
  return Math.min(...[...root.querySelectorAll(":not(:disabled)")].filter(hasText).map(el => {
    const pair = [behind(el), paint(getComputedStyle(el).color)];
    return Math.max(...pair) / Math.min(...pair);
  }));
}"""
