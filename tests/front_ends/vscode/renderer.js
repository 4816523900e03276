// Draws a widget as the Jupyter extension does, in an element of the class that it styles.

export const activate = () => ({
  async renderOutputItem(item, node) {
    const manager = window.widgetManager;
    node.classList.add("cell-output-ipywidget-background");
    const view = await manager.create_view(await manager.get_model(item.json().model_id));
    await manager.display_view(undefined, view, { node });
  },
});
