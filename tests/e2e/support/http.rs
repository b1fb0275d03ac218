//! An HTTP server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    /// Their names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

pub struct Answer(u16, Vec<(String, String)>, Vec<u8>);

pub fn answer(status: u16, body: impl AsRef<[u8]>) -> Answer {
    Answer(status, Vec::new(), body.as_ref().into())
}

impl Answer {
    pub fn with(mut self, header: &str, value: impl ToString) -> Self {
        self.1.push((header.into(), value.to_string()));
        self
    }
}

pub struct Server {
    pub url: String,
    received: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(handle: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> Self {
        let (listener, handle) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handle));
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), received: Arc::default() };
        let received = server.received.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (handle, received) = (handle.clone(), received.clone());
                thread::spawn(move || {
                    let request = read(&stream)?;
                    received.lock().unwrap().push(request.clone());
                    let Answer(status, mut headers, body) = handle(&request);
                    if headers.iter().all(|(name, _)| name != "Content-Length") {
                        headers.push(("Content-Length".into(), body.len().to_string()));
                    }
                    let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
                    write!(stream, "HTTP/1.1 {status} Status\r\nConnection: close\r\n{headers}\r\n").ok()?;
                    stream.write_all(if request.method == "HEAD" { &[] } else { &body }).ok()
                });
            }
        });
        server
    }

    /// The requests since the last call.
    pub fn take(&self) -> Vec<Request> {
        std::mem::take(&mut self.received.lock().unwrap())
    }
}

fn read(stream: &TcpStream) -> Option<Request> {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let mut words = lines.first()?.split(' ').map(String::from);
    let headers = lines.iter().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let mut request = Request { method: words.next()?, path: words.next()?, headers, body: String::new() };
    let length = request.header("content-length").map_or(0, |length| length.parse().unwrap());
    reader.take(length).read_to_string(&mut request.body).ok().map(|_| request)
}
