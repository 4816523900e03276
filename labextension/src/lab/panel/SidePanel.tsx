/** The side panel: the active run's controls and memory, and this notebook's runs. */

import type { INotebookTracker } from "@jupyterlab/notebook";
import { Widget } from "@lumino/widgets";
import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { goTo } from "../editing/cells";
import { loopIcon } from "../icons";
import type { LiveRun } from "../live/LiveRun";
import { liveRunOf } from "../live/watch";
import { outputsOf, savedRuns } from "../saved/outputs";
import { ourMetadata } from "../saved/recording";
import type { ShownRun } from "./runTree";
import { LibraryList } from "./LibraryList";
import { RunList } from "./RunList";

export class SidePanel extends Widget {
  constructor(
    private readonly notebooks: INotebookTracker,
    /** Shows the stored runs in the file browser, where there is one. */
    private readonly browse?: () => void,
  ) {
    super();
    this.id = "reflexnb-panel";
    this.title.icon = loopIcon;
    this.title.caption = "Reflexion";
    this.addClass("rx-side-panel");
    this.node.setAttribute("role", "region");
    this.node.setAttribute("aria-label", "Reflexion");
    notebooks.currentChanged.connect(() => this.update());
  }

  protected override onAfterShow(): void {
    this.update();
  }

  protected override onAfterAttach(): void {
    this.update();
  }

  protected override onUpdateRequest(): void {
    if (!this.isVisible) return;
    const notebook = this.notebooks.currentWidget;
    const live = notebook ? liveRunOf(notebook) : undefined;
    const shown: ShownRun[] = [...(notebook?.model?.cells ?? [])].flatMap((cell) => {
      const showsLive =
        cell.id === live?.cell &&
        outputsOf(cell).some((each) => ourMetadata(each.metadata, "live"));
      const saved = showsLive ? [] : savedRuns(cell);
      return saved.map(({ summary }) => ({ summary, cell: cell.id, isLive: false }));
    });
    if (live?.summary.run.plan)
      shown.push({ summary: live.summary, cell: live.cell, isLive: true });
    render(
      <>
        <h2>Reflexion</h2>
        {live && <Steering key={live.comm} live={live} />}
        {notebook ? (
          <section class="rx-view rx-steering rx-ledger" aria-label="This notebook's runs">
            <h3>Runs in {notebook.title.label}</h3>
            <RunList shown={shown} goTo={(cell) => goTo(notebook, cell)} />
            {this.browse && (
              <button type="button" class="rx-button" onClick={this.browse}>
                Browse stored runs
              </button>
            )}
          </section>
        ) : (
          <p class="rx-hint">Open a notebook to see its runs.</p>
        )}
        {notebook && <LibraryList key={notebook.id} context={notebook.sessionContext} />}
      </>,
      this.node,
    );
  }
}

function Steering({ live }: { live: LiveRun }) {
  const place = useRef<HTMLElement>(null);
  useLayoutEffect(() => (place.current ? live.mount(place.current, true) : undefined), [live]);
  return <section ref={place} aria-label="Active run" />;
}
