// Shows a long `data:` URL, such as a dropped component, as a chip.

import { StateField } from "@codemirror/state";
import { Decoration, EditorView, WidgetType } from "@codemirror/view";

class Chip extends WidgetType {
  /** @param {number} bytes */
  constructor(bytes) {
    super();
    this.bytes = bytes;
  }

  toDOM() {
    return Object.assign(document.createElement("span"), {
      className: "chip",
      textContent: `${Math.ceil(this.bytes / 1024)} KiB`,
    });
  }
}

/** @param {import("@codemirror/state").Text} doc */
function chipsIn(doc) {
  const chips = [...doc.toString().matchAll(/(?<=data:)application\/wasm;base64,[\w+/=]+/g)].map(
    ({ index, 0: { length } }) => Decoration.replace({ widget: new Chip(length * 0.75) }).range(index, index + length),
  );
  return Decoration.set(chips);
}

export const foldedData = StateField.define({
  create: (state) => chipsIn(state.doc),
  update: (chips, change) => (change.docChanged ? chipsIn(change.newDoc) : chips),
  provide: (field) => [
    EditorView.decorations.from(field),
    EditorView.atomicRanges.of((view) => view.state.field(field)),
  ],
});
