//! A file system in memory, and a runner's part in reading and writing.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use rillway_data::connector::{Connectors, Declared, Input, Millis, Reader, Ready, Time, Wanted, Writer};
use rillway_data::{Field, Id, Options, Result, Type, Value};
use rillway_io::{Builtin, File, FileKind, Files, Stat};

/// The bytes, and how often they have changed.
#[derive(Clone, Default)]
struct Node(Arc<Mutex<(Vec<u8>, i64)>>);

impl Node {
    fn change(&self, change: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let mut node = self.0.lock().unwrap();
        change(&mut node.0);
        node.1 += 1;
        Ok(())
    }
}

impl File for Node {
    fn stat(&self) -> io::Result<Stat> {
        let (bytes, modified) = &*self.0.lock().unwrap();
        let identity = (0, Arc::as_ptr(&self.0) as u64);
        Ok(Stat { kind: FileKind::File, identity, size: bytes.len() as u64, modified: *modified })
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        io::Read::read(&mut self.0.lock().unwrap().0.get(offset as usize..).unwrap_or_default(), buffer)
    }

    fn append(&self, bytes: &[u8]) -> io::Result<()> {
        self.change(|all| all.extend_from_slice(bytes))
    }

    fn truncate(&self, size: u64) -> io::Result<()> {
        self.change(|all| all.truncate(size as usize))
    }
}

/// Has one folder, `in`, and keeps the warnings.
#[derive(Default)]
pub struct Memory(Mutex<BTreeMap<String, Node>>, pub Mutex<Vec<String>>);

impl Files for Memory {
    fn stat(&self, path: &str) -> io::Result<Option<Stat>> {
        let folder = Stat { kind: FileKind::Folder, identity: (1, 0), size: 0, modified: 0 };
        if path.trim_end_matches('/') == "in" {
            Ok(Some(folder))
        } else {
            self.open(path).ok().map(|f| f.stat()).transpose()
        }
    }

    fn list(&self, _: &str) -> io::Result<Vec<String>> {
        Ok(self
            .0
            .lock()
            .unwrap()
            .keys()
            .filter_map(|path| path.strip_prefix("in/"))
            .map(Into::into)
            .collect())
    }

    fn real_path(&self, path: &str) -> io::Result<String> {
        Ok(format!("/{}", path.trim_start_matches("./")))
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn File>> {
        Ok(Box::new(self.0.lock().unwrap().get(path).ok_or(io::ErrorKind::NotFound)?.clone()))
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn File>> {
        Ok(Box::new(self.0.lock().unwrap().entry(path.into()).or_default().clone()))
    }

    fn warn(&self, message: &str) {
        self.1.lock().unwrap().push(message.into());
    }
}

pub fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// From `"a: int, b: string?"`.
pub fn schema(text: &str) -> Vec<Field> {
    let field = |(name, ty): (&str, &str)| Field { name: name.into(), ty: Type::parse(&ty.into()).unwrap() };
    text.split(", ").filter_map(|field| field.split_once(": ")).map(field).collect()
}

pub struct Host {
    pub files: Arc<Memory>,
    pub connectors: Builtin,
}

impl Host {
    pub fn new() -> Host {
        let files = Arc::new(Memory::default());
        Host { connectors: Builtin::new(Some(files.clone())), files }
    }

    pub fn append(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.files.create(path).unwrap().append(bytes.as_ref()).unwrap();
    }

    pub fn rewrite(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.files.create(path).unwrap().truncate(0).unwrap();
        self.append(path, bytes);
    }

    pub fn link(&self, from: &str, to: &str) {
        let mut files = self.files.0.lock().unwrap();
        let node = files[from].clone();
        files.insert(to.into(), node);
    }

    pub fn remove(&self, path: &str) {
        self.files.0.lock().unwrap().remove(path);
    }

    pub fn rename(&self, from: &str, to: &str) {
        self.link(from, to);
        self.remove(from);
    }

    pub fn content(&self, path: &str) -> Option<Vec<u8>> {
        self.files.0.lock().unwrap().get(path).map(|node| node.0.lock().unwrap().0.clone())
    }

    pub fn input(&self, kind: &str, target: Value, fields: &str, options: &str) -> Result<Arc<dyn Input>> {
        let declared =
            Declared { schema: Some(schema(fields)).filter(|all| !all.is_empty()), primary_key: None };
        let options = json(&format!("{{{options}}}"));
        let options = Options::new(&options)?;
        let input = self.connectors.input(kind, &target, &options, declared)?;
        options.finish().map(|()| input)
    }

    pub fn open(&self, kind: &str, path: &str, fields: &str, options: &str, workers: usize) -> Result<Run> {
        Run::new(&*self.input(kind, path.into(), fields, options)?, workers)
    }

    pub fn writers(
        &self,
        kind: &str,
        path: &str,
        fields: &str,
        count: usize,
    ) -> Result<Vec<Box<dyn Writer>>> {
        self.connectors.output(kind, &path.into(), &Options::new(&Value::Null)?, &schema(fields))?.open(count)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub time: Time,
    pub position: i64,
    pub origin: Id,
    pub cells: Vec<Value>,
    pub diff: i64,
}

pub struct Run {
    readers: Vec<Box<dyn Reader>>,
    types: Vec<Type>,
    now: Millis,
    pub rejects: Vec<String>,
}

impl Run {
    pub fn new(input: &dyn Input, workers: usize) -> Result<Run> {
        let types: Vec<Type> = input.describe().fields.into_iter().map(|field| field.ty).collect();
        let wanted =
            [Wanted::Position, Wanted::Origin].into_iter().chain((0..types.len()).map(Wanted::Field));
        Ok(Run {
            readers: input.open(&wanted.collect::<Vec<_>>(), workers)?,
            types,
            now: 0,
            rejects: Vec::new(),
        })
    }

    /// All that is there a second later, with the readers taking turns.
    pub fn changes(&mut self) -> Result<Vec<Change>> {
        self.now += 1000;
        let (mut changes, mut rejects) = (Vec::new(), Vec::new());
        loop {
            let answers =
                self.readers.iter_mut().map(|reader| reader.poll(self.now)).collect::<Result<Vec<_>>>()?;
            assert!(answers.iter().all(|answer| *answer == answers[0]));
            let time = match answers[0] {
                Ready::At(time) => time,
                Ready::Now => self.now,
                Ready::Idle(_) | Ready::Ended => break,
            };
            let mut busy: Vec<_> = self.readers.iter_mut().collect();
            while let Some(reader) = busy.pop() {
                let Some(batch) = reader.read(&mut rejects)? else { continue };
                busy.insert(0, reader);
                changes.extend(batch.diffs.iter().enumerate().map(|(row, &diff)| Change {
                    time,
                    position: batch.columns[0].as_ints()[row],
                    origin: batch.columns[1].as_ids()[row],
                    cells: batch.columns[2..].iter().map(|column| column.value(row)).collect(),
                    diff,
                }));
            }
        }
        self.rejects.extend(rejects.into_iter().map(|reject| reject.message));
        changes.sort();
        Ok(changes)
    }

    /// As `+1,"a" -2,"b"`, without what cancels.
    pub fn shown(&mut self) -> String {
        let changes = self.changes().unwrap();
        let cancels = |a: &Change, b: &Change| {
            (a.time, a.origin, &a.cells, a.diff) == (b.time, b.origin, &b.cells, -b.diff)
        };
        let show = |change: &Change| {
            let cells = self.types.iter().zip(&change.cells).map(|(ty, cell)| ty.plain(cell).to_string());
            format!("{}{}", if change.diff > 0 { '+' } else { '-' }, cells.collect::<Vec<_>>().join(","))
        };
        let lasting = changes.iter().filter(|a| !changes.iter().any(|b| cancels(a, b)));
        lasting.map(show).collect::<Vec<_>>().join(" ")
    }
}

/// Opens one static file.
pub fn file(kind: &str, content: impl AsRef<[u8]>, fields: &str, options: &str, workers: usize) -> Run {
    let host = Host::new();
    host.append("f", content);
    let comma = if options.is_empty() { "" } else { ", " };
    host.open(kind, "f", fields, &format!(r#""mode": "static"{comma}{options}"#), workers).unwrap()
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    io::Write::write_all(&mut encoder, text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// Up to `most` of these parts.
pub fn jumble(random: &mut fastrand::Rng, parts: &[&str], most: usize) -> String {
    (0..random.usize(..=most)).map(|_| parts[random.usize(..parts.len())]).collect()
}
