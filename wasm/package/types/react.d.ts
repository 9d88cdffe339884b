import type { View } from "./live.js";

/** The rows of the view that `open` gives. It is opened anew when `deps` change, and disposed with the component. */
export function useView<Row>(open: () => View<Row>, deps: readonly unknown[]): readonly Row[];
