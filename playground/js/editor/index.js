// A CodeMirror editor, as src/editor.rs uses it.

import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascriptLanguage } from "@codemirror/lang-javascript";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";

import { complete } from "./completion.js";
import { foldedData } from "./data.js";

export { setColumns, setVocabulary } from "./completion.js";

/** Marks a change that the page made, which it need not hear of. @type {import("@codemirror/state").AnnotationType<true>} */
const fromPage = Annotation.define();

const code = [
  javascriptLanguage,
  syntaxHighlighting(classHighlighter),
  lineNumbers(),
  indentOnInput(),
  bracketMatching(),
  closeBrackets(),
  keymap.of(closeBracketsKeymap),
  autocompletion({ override: [complete], icons: false }),
  foldedData,
  placeholder("const table = rw.tableFromRows([{ n: 1 }]);"),
];

export class Editor {
  #view;
  /** What the page and the editor last agreed on; comparing with it spares reading a large document. */
  #text;

  /**
   * @param {HTMLElement} parent
   * @param {string} text
   * @param {boolean} isCode
   * @param {(text: string) => void} onChange
   * @param {() => void} onSubmit
   */
  constructor(parent, text, isCode, onChange, onSubmit) {
    const run = () => (onSubmit(), true);
    const extensions = [
      keymap.of([
        { key: "Shift-Enter", run },
        { key: "Mod-Enter", run },
      ]),
      isCode ? code : EditorView.lineWrapping,
      history(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorState.tabSize.of(2),
      EditorView.contentAttributes.of({ "aria-label": isCode ? "Code" : "Markdown" }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (docChanged && !transactions[0].annotation(fromPage)) onChange((this.#text = state.doc.toString()));
      }),
    ];
    this.#text = text;
    this.#view = new EditorView({ parent, doc: text, extensions });
  }

  /** Replaces only what differs, so that the cursor stays. @param {string} text */
  setText(text) {
    const old = this.#text;
    if (text === old) return;
    let [from, tail] = [0, 0];
    const shorter = Math.min(old.length, text.length);
    while (from < shorter && old[from] === text[from]) from++;
    while (from + tail < shorter && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
    this.#text = text;
    const changes = { from, to: old.length - tail, insert: text.slice(from, text.length - tail) };
    this.#view.dispatch({ changes, annotations: fromPage.of(true) });
  }

  /** @param {string} json `[line, message][]` */
  setProblems(json) {
    const { state } = this.#view;
    const diagnostics = JSON.parse(json).map((/** @type {[number, string]} */ [number, message]) => {
      const line = state.doc.line(Math.max(1, Math.min(number, state.doc.lines)));
      return { from: line.to - line.text.trimStart().length, to: line.to, severity: "error", message };
    });
    this.#view.dispatch(setDiagnostics(state, diagnostics));
  }

  destroy() {
    this.#view.destroy();
  }
}
