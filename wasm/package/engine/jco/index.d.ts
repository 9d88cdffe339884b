/** The part of jco's transpiler that is used. */
export function instantiate(
  getCoreModule: (name: string) => unknown,
  imports: object,
): Promise<{
  generate(
    component: Uint8Array,
    options: object,
  ): { files: [string, Uint8Array<ArrayBuffer>][]; imports: string[]; exports: [name: string, kind: string][] };
}>;
