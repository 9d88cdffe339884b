//! Where imports come from: "rillway" is embedded, and the rest are files.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::{env, fs, io};

use rillway_data::Value;
use rquickjs::loader::{ImportAttributes, Loader, Resolver};
use rquickjs::{Ctx, Exception, Module, Result};

use super::OrThrow;
#[cfg(feature = "typescript")]
use super::typescript::strip_types;

/// What the names of embedded modules start with.
const OWN: &str = "rillway:";

const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

#[derive(Clone, Default)]
pub struct Modules {
    sources: Rc<RefCell<Vec<Value>>>,
}

impl Modules {
    /// The text of each file that has been imported.
    pub fn sources(&self) -> Vec<Value> {
        self.sources.borrow().clone()
    }
}

/// The one name of a file, as short as it can be in messages.
pub fn name_of(path: &Path) -> io::Result<String> {
    let path = path.canonicalize()?;
    let short = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    Ok(short.unwrap_or(&path).to_string_lossy().into())
}

#[cfg(not(feature = "typescript"))]
fn strip_types(name: &str, _: String) -> std::result::Result<String, String> {
    Err(format!("cannot run {name}: this rillway was built without TypeScript"))
}

impl Resolver for Modules {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        base: &str,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<String> {
        let folder = Path::new(base).parent().unwrap_or(Path::new(""));
        let is_path = ["./", "../", "/"].iter().any(|start| name.starts_with(start));
        match name {
            "rillway" => Ok(format!("{OWN}js/rillway.js")),
            // The host's own imports have no importer.
            _ if base.is_empty() => Ok(name.into()),
            _ if base.starts_with(OWN) => Ok(match name.strip_prefix("../") {
                Some(other) => format!("{OWN}{other}"),
                None => format!("{}/{}", folder.display(), name.trim_start_matches("./")),
            }),
            _ if is_path => name_of(&folder.join(name)).map_err(|error| error.to_string()),
            _ => Err("the rillway command imports only \"rillway\" and files, such as \"./lib.js\"; \
                      bundle the script, or run it with node"
                .into()),
        }
        .map_err(|reason| format!("cannot import \"{name}\" from {base}: {reason}"))
        .or_throw(ctx)
    }
}

impl Loader for Modules {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> Result<Module<'js>> {
        if let Some((_, source)) = EMBEDDED.iter().find(|(own, _)| name.strip_prefix(OWN) == Some(own)) {
            return Module::declare(ctx.clone(), name, *source);
        }
        let mut source =
            fs::read_to_string(name).map_err(|error| format!("cannot read {name}: {error}")).or_throw(ctx)?;
        self.sources.borrow_mut().push(source.as_str().into());
        source = source.trim_start_matches('\u{feff}').into();
        if name.ends_with(".json") {
            source = format!("export default JSON.parse({});", serde_json::Value::from(source));
        }
        if name.ends_with(".ts") || name.ends_with(".mts") {
            source = strip_types(name, source).map_err(|message| Exception::throw_syntax(ctx, &message))?;
        }
        let module = Module::declare(ctx.clone(), name, source)?;
        let url = url::Url::from_file_path(std::path::absolute(name)?).ok();
        module.meta()?.set("url", url.map(String::from))?;
        Ok(module)
    }
}
