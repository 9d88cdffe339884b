//! The browser's services, with failures as messages.

use gloo_timers::callback::Timeout;
use gloo_utils::{document, window};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File, HtmlAnchorElement, HtmlElement, Response, Storage, Url};

/// How long the browser has to start a download.
const DOWNLOAD_MS: u32 = 60_000;

pub fn message(error: JsValue) -> String {
    error.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{error:?}"), |error| error.message().into())
}

/// One of the site's own files.
pub async fn fetch(path: &str) -> Result<Uint8Array, String> {
    let failed = |error| format!("Cannot load {path}: {}", message(error));
    let response: Response =
        JsFuture::from(window().fetch_with_str(path)).await.map_err(failed)?.unchecked_into();
    if !response.ok() {
        return Err(format!("Cannot load {path}: status {}", response.status()));
    }
    Ok(Uint8Array::new(&JsFuture::from(response.array_buffer().map_err(failed)?).await.map_err(failed)?))
}

pub async fn read(file: &File) -> Result<Vec<u8>, String> {
    Ok(Uint8Array::new(&JsFuture::from(file.array_buffer()).await.map_err(message)?).to_vec())
}

pub fn download(name: &str, text: &str) -> Result<(), String> {
    let blob = Blob::new_with_str_sequence(&Array::of1(&text.into())).map_err(message)?;
    let url = Url::create_object_url_with_blob(&blob).map_err(message)?;
    let link: HtmlAnchorElement = document().create_element("a").map_err(message)?.unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    Timeout::new(DOWNLOAD_MS, move || drop(Url::revoke_object_url(&url))).forget();
    Ok(())
}

pub async fn copy(text: &str) -> bool {
    window().is_secure_context()
        && JsFuture::from(window().navigator().clipboard().write_text(text)).await.is_ok()
}

pub fn storage() -> Result<Storage, String> {
    window().local_storage().map_err(message)?.ok_or_else(|| "the browser has no storage".into())
}

pub fn matches(query: &str) -> bool {
    window().match_media(query).ok().flatten().is_some_and(|list| list.matches())
}

/// Moves the keyboard's focus once the page has been redrawn.
pub fn focus_soon(selector: String) {
    let focus =
        move || document().query_selector(&selector).ok()??.unchecked_into::<HtmlElement>().focus().ok();
    Timeout::new(0, move || _ = focus()).forget();
}
