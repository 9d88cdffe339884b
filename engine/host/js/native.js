// Takes the native functions off the global object before the script can see them.
export const native = Reflect.get(globalThis, "native");
Reflect.deleteProperty(globalThis, "native");
