//! The place that holds checkpoints: a folder, or a prefix in an S3 bucket.

use std::fmt::Display;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutMode, PutResult};
use rillway_data::{Error, Result, bail};
use tokio::runtime::{self, Runtime};

use crate::threads::STACK_BYTES;

const FOLDER: &str = "checkpoints";
/// How many objects are fetched at once.
const AHEAD: usize = 8;

pub struct Store {
    /// As the user gave it.
    pub location: String,
    /// Where the objects are files.
    pub folder: Option<PathBuf>,
    objects: Arc<dyn ObjectStore>,
    prefix: Path,
    runtime: Runtime,
}

pub fn is_url(location: &str) -> bool {
    location.contains("://")
}

impl Store {
    pub fn open(location: &str) -> Result<Store> {
        Store::connect(location).map_err(|error| format!("cannot open {location}: {error}").into())
    }

    fn connect(location: &str) -> Result<Store, Box<dyn std::error::Error>> {
        let folder = (!is_url(location)).then(|| PathBuf::from(location).join(FOLDER));
        let (objects, prefix): (Arc<dyn ObjectStore>, _) = match &folder {
            Some(folder) => {
                fs::create_dir_all(folder)?;
                (Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true)), Path::default())
            }
            None => {
                let url = url::Url::parse(location)?;
                (bucket(&url)?, Path::from_url_path(url.path())?.join(FOLDER))
            }
        };
        let runtime =
            runtime::Builder::new_current_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
        Ok(Store { location: location.into(), folder, objects, prefix, runtime })
    }

    fn path(&self, name: &str) -> Path {
        self.prefix.clone().join(name)
    }

    pub fn cannot(&self, verb: &str, cause: impl Display) -> Error {
        format!("cannot {verb} {}: {cause}", self.location).into()
    }

    pub fn damaged(&self, name: &str, fault: &str) -> Error {
        let location = &self.location;
        Error::new(format!(
            "the checkpoint in {location} is damaged: {FOLDER}/{name} {fault}. Nothing was changed; \
             restore {location} from a backup, or remove it to start over"
        ))
    }

    /// The object appears whole or not at all, and is durable when this returns.
    pub fn put(&self, name: &str, bytes: Vec<u8>, mode: PutMode) -> object_store::Result<PutResult> {
        self.runtime.block_on(self.objects.put_opts(&self.path(name), bytes.into(), mode.into()))
    }

    /// What the store says of an object, if it is there.
    pub fn head(&self, name: &str) -> Result<Option<object_store::ObjectMeta>> {
        match self.runtime.block_on(self.objects.head(&self.path(name))) {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => found.map(Some).map_err(|error| self.cannot("read", error)),
        }
    }

    /// Fetches objects and decodes them, several at a time. A decoder names what is wrong with its bytes.
    pub fn read<T: Send + 'static>(
        &self,
        objects: impl Iterator<Item = (String, impl FnOnce(&[u8]) -> Result<T, &'static str> + Send + 'static)>,
    ) -> Result<Vec<T>> {
        let reads = objects.map(async |(name, decode)| {
            let bytes = match async { self.objects.get(&self.path(&name)).await?.bytes().await }.await {
                Err(object_store::Error::NotFound { .. }) => return Err(self.damaged(&name, "is missing")),
                bytes => bytes.map_err(|error| self.cannot("read", error))?,
            };
            let decoded = tokio::task::spawn_blocking(move || decode(&bytes)).await;
            decoded.map_err(|error| self.cannot("read", error))?.map_err(|fault| self.damaged(&name, fault))
        });
        self.runtime.block_on(stream::iter(reads).buffered(AHEAD).try_collect())
    }

    pub fn list(&self) -> Result<Vec<String>> {
        let listed = self.runtime.block_on(self.objects.list_with_delimiter(Some(&self.prefix)));
        let objects = listed.map_err(|error| self.cannot("read", error))?.objects;
        Ok(objects.iter().filter_map(|object| object.location.filename()).map(String::from).collect())
    }

    /// What cannot be removed now is found again by the next run.
    pub fn remove(&self, names: impl IntoIterator<Item = String>) {
        let paths: Vec<_> = names.into_iter().map(|name| Ok(self.path(&name))).collect();
        self.runtime.block_on(self.objects.delete_stream(stream::iter(paths).boxed()).count());
    }

    /// Removes the files of writes that a crash cut short, which `list` does not show.
    pub fn remove_unfinished(&self) {
        for entry in self.folder.iter().flat_map(fs::read_dir).flatten().flatten() {
            if entry
                .file_name()
                .to_str()
                .is_some_and(|name| name.contains(".part#") || name.contains(".manifest#"))
            {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

#[cfg(feature = "s3")]
fn s3(url: &url::Url) -> Result<Arc<dyn ObjectStore>> {
    let retry =
        object_store::RetryConfig { retry_timeout: std::time::Duration::from_secs(30), ..Default::default() };
    let bucket = object_store::aws::AmazonS3Builder::from_env().with_url(url.as_str()).with_retry(retry);
    Ok(Arc::new(bucket.build().map_err(|error| error.to_string())?))
}

fn bucket(url: &url::Url) -> Result<Arc<dyn ObjectStore>> {
    match url.scheme() {
        #[cfg(feature = "s3")]
        "s3" => s3(url),
        #[cfg(not(feature = "s3"))]
        "s3" => bail!("this command was built without the feature \"s3\""),
        _ => bail!("expected a folder, or a URL such as s3://bucket/prefix"),
    }
}
