// The worker that runs a notebook. It obeys the page's commands, and draws a frame when the page has taken the last.

import "rillway/zones";

import "./network.js";
import { Workbook, messageOf } from "./cells.js";
import { sheetOf } from "./grids.js";
import { onCommand, tell } from "./page.js";
import { Player } from "./player.js";
import { Run } from "./run.js";
import { Scene } from "./scene.js";
import { checkFromScratch } from "./scratch.js";
import { sources } from "./source.js";
import { vocabulary } from "./vocabulary.js";

/** @import { Evaluation } from "./cells.js" */
/** @import { Cell, Edit, Watch } from "./types.js" */

/** The page sees a run that is still catching up only if that takes longer than this. */
const CATCH_UP_MS = 150;

const workbook = new Workbook();
const player = new Player(redraw);
/** @type {Map<number, Watch>} */
const watches = new Map();
/** @type {Scene | undefined} */
let scene;
/** The last run that caught up, and so knows how far the next must go. @type {Run | undefined} */
let settled;
/** @type {Promise<unknown>} */
let starting = Promise.resolve();
let turn = 0;
let [isStale, isPageBusy] = [false, false];

workbook.onLog = redraw;

function redraw() {
  isStale = true;
  if (isPageBusy) return;
  isPageBusy = true;
  // Commands that came together make one frame.
  setTimeout(() => {
    [isStale, isPageBusy] = [false, scene !== undefined];
    try {
      if (scene) tell({ frame: scene.frame(watches) });
    } catch (error) {
      tell({ crashed: messageOf(error) });
    }
  });
}

/** A run that cannot start is an empty one that has failed. @param {Evaluation[]} evaluations */
function start(evaluations) {
  const started = Run.start(
    evaluations.flatMap(({ tables }) => tables),
    evaluations.flatMap(({ inputs }) => inputs),
  );
  return started.catch(async (failure) => Object.assign(await Run.start([], []), { failure }));
}

/** @param {{ cells: Cell[], afresh: boolean }} command */
async function run({ cells, afresh }) {
  const own = ++turn;
  tell({ received: null });
  player.attach(undefined);
  if (afresh) {
    settled = undefined;
    workbook.clear();
  }
  const evaluations = await workbook.evaluate(cells);
  if (evaluations === undefined) return;
  const started = starting.then(() => start(evaluations));
  starting = started;
  const next = await started;
  const caughtUp = next.catchUp(settled, () => own === turn);
  await Promise.race([caughtUp, new Promise((resolve) => setTimeout(resolve, CATCH_UP_MS))]);
  if (own !== turn) return next.close();
  scene?.run.close();
  scene = new Scene(evaluations, next);
  tell({ outline: scene.outline() });
  redraw();
  await caughtUp;
  if (own !== turn) return;
  // A typing slip must not cost the place on the timeline, or the edits.
  if (evaluations.every(({ problem }) => problem === null) || settled === undefined) settled = next;
  player.attach(next);
}

/** @param {number} number */
function tableOf(number) {
  const info = scene?.find(number);
  if (scene === undefined || info === undefined) throw new Error("that table is no longer in the notebook");
  return { scene, table: info.table };
}

/** @type {Record<string, (command: any) => unknown>} */
const commands = {
  run,
  play: (settings) => player.set(settings),
  step: () => player.step(),
  seek: ({ position }) => scene?.run.history.seek(position),
  end: () => scene?.run.end(),
  watch: ({ viewer, watch }) => (watch ? watches.set(viewer, watch) : watches.delete(viewer)),
  tune(command) {
    const { scene, table } = tableOf(command.table);
    Object.assign(sources.get(table)?.pace ?? {}, command.pace);
    tell({ outline: scene.outline() });
  },
  /** @param {Edit & { table: number }} edit */
  async edit(edit) {
    const { scene, table } = tableOf(edit.table);
    await scene.run.edit(table, edit);
  },
  download(command) {
    const { scene, table } = tableOf(command.table);
    tell({ sheet: sheetOf(scene.run.history, table) });
  },
  async check() {
    if (scene === undefined) return;
    const { run, evaluations } = scene;
    const epoch = run.history.position;
    tell({ checked: { epoch, verdicts: await checkFromScratch(run, evaluations, scene.nameOf.bind(scene)) } });
  },
};

tell({ vocabulary: vocabulary() });

onCommand(async (command) => {
  if (command.kind === "drawn") {
    isPageBusy = false;
    if (isStale) redraw();
    return;
  }
  try {
    await commands[command.kind](command);
  } catch (error) {
    tell({ refused: messageOf(error) });
  }
  redraw();
});
