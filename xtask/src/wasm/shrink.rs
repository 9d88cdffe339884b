//! Makes the browser's module small.

use std::io::Write;

use anyhow::{Context, Result};
use lzma_rust2::{LzmaOptions, LzmaWriter};
use walrus::{FunctionKind, Module};
use wasmparser::{Parser, Payload};

/// The compiler merges equal functions under any one of their names. None of those is this long.
const MERGEABLE: u64 = 40;

/// Makes the functions whose names hold one of `parts` trap, and drops all that only they use. The linker has to
/// keep a trait's methods, whether or not anything calls them.
pub fn snip(module: &mut Module, parts: &[&str]) {
    for function in module.funcs.iter_mut() {
        if let FunctionKind::Local(local) = &mut function.kind
            && function.name.as_ref().is_some_and(|name| parts.iter().any(|part| name.contains(part)))
            && local.size() > MERGEABLE
        {
            let mut body = local.builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    walrus::passes::gc::run(module);
}

/// What the next byte of code is.
#[derive(Clone, Copy)]
enum Next {
    Instruction,
    Local,
    Offset,
    Alignment,
    Operand,
}

impl Next {
    const ALL: [Next; 5] = [Next::Instruction, Next::Local, Next::Offset, Next::Alignment, Next::Operand];

    /// It knows only the common instructions. Misreading another costs a few bytes and nothing else, because
    /// the reader misreads it in the same way.
    fn after(self, byte: u8) -> Next {
        match (self, byte) {
            (Next::Instruction, 0x20..=0x22) => Next::Local,
            (Next::Instruction, 0x28..=0x3e) => Next::Alignment,
            (Next::Instruction, 0x0c | 0x0d | 0x10 | 0x41 | 0x42) => Next::Operand,
            (Next::Alignment, _) => Next::Offset,
            (Next::Local | Next::Offset | Next::Operand, 0x80..) => self,
            _ => Next::Instruction,
        }
    }
}

/// Code compresses a tenth better without the numbers of its locals and its memory offsets in between. So this
/// gives the module without them, the locals, the offsets, [`Next::after`] as a table, and four places: where the
/// code starts and ends in the module, and where the locals and the offsets start.
fn part(module: &[u8]) -> Result<Vec<u8>> {
    let code_of =
        |payload| if let Ok(Payload::CodeSectionStart { range, .. }) = payload { Some(range) } else { None };
    let code = Parser::new(0).parse_all(module).find_map(code_of).context("the module has no code")?;
    let (mut rest, mut locals, mut offsets) = (module[..code.start].to_vec(), Vec::new(), Vec::new());
    let mut next = Next::Instruction;
    for &byte in &module[code.clone()] {
        match next {
            Next::Local => locals.push(byte),
            Next::Offset => offsets.push(byte),
            _ => rest.push(byte),
        }
        next = next.after(byte);
    }
    rest.extend(&module[code.end..]);
    let table = Next::ALL.iter().flat_map(|next| (0..=255).map(|byte| next.after(byte) as u8)).collect();
    let places = [code.start, code.end, rest.len(), rest.len() + locals.len()];
    let places = places.iter().flat_map(|place| (*place as u32).to_le_bytes()).collect();
    Ok([rest, locals, offsets, table, places].concat())
}

/// What the package's `expand` reads. A server's gzip takes back what base64 adds, but by itself would leave the
/// module nearly half as large again.
pub fn compress(module: &[u8], hard: bool) -> Result<Vec<u8>> {
    let parted = part(module)?;
    let mut options = LzmaOptions::with_preset(if hard { 9 } else { 0 });
    // WebAssembly is aligned to nothing.
    (options.lc, options.pb, options.dict_size, options.nice_len) =
        (4, 0, 1 << 21, if hard { 273 } else { 8 });
    let mut writer = LzmaWriter::new_use_header(Vec::new(), &options, Some(parted.len() as u64))?;
    writer.write_all(&parted)?;
    Ok(writer.finish()?)
}
