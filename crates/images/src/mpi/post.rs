//! Messages between images. All are taken in the order in which each image sent them, so the news
//! that it has stopped comes after all else.

use super::library::{ANY_TAG, Handle, Library, Status, call};
use super::request;
use crate::Image;
use std::collections::VecDeque;
use std::ffi::c_int;

#[derive(Clone, Copy)]
pub enum Tag {
    Stream,
    Signal,
    Stopped,
    Request,
    Reply,
}

const TAGS: [Tag; 5] = [Tag::Stream, Tag::Signal, Tag::Stopped, Tag::Request, Tag::Reply];

/// What has come from one image.
#[derive(Clone, Default)]
pub struct Inbox {
    pub stream: VecDeque<u8>,
    pub signals: usize,
    pub has_stopped: bool,
    pub reply: Option<Vec<u8>>,
}

pub struct Post {
    communicator: Handle,
    pub inboxes: Vec<Inbox>,
    /// MPI's request for each message that is on its way, with its bytes.
    leaving: Vec<(Handle, Vec<u8>)>,
}

impl Post {
    pub fn new(communicator: Handle, count: usize) -> Post {
        Post { communicator, inboxes: vec![Inbox::default(); count], leaving: Vec::new() }
    }

    pub fn send(&mut self, library: &Library, to: Image, tag: Tag, bytes: Vec<u8>) {
        let mut request = 0;
        let count = bytes.len() as c_int;
        let byte = library.constants.byte;
        call!(
            library,
            isend(
                bytes.as_ptr(),
                count,
                byte,
                to as c_int,
                tag as c_int,
                self.communicator,
                &mut request
            )
        );
        self.leaving.push((request, bytes));
    }

    pub fn has_sent_all(&mut self, library: &Library) -> bool {
        self.leaving.retain_mut(|(request, _)| {
            let mut is_done = 0;
            call!(library, test(request, &mut is_done, &mut Status::default()));
            is_done == 0
        });
        self.leaving.is_empty()
    }

    /// Takes in one message, and says whether there was one. MPI does its own work meanwhile.
    pub fn collect(&mut self, library: &Library) -> bool {
        let constants = &library.constants;
        let mut has_come = 0;
        let mut status = Status::default();
        call!(
            library,
            iprobe(constants.any_source, ANY_TAG, self.communicator, &mut has_come, &mut status)
        );
        if has_come == 0 {
            return false;
        }
        let source = status[constants.source_in_status];
        let tag = status[constants.source_in_status + 1];
        let mut count = 0;
        call!(library, get_count(&status, constants.byte, &mut count));
        let mut bytes = vec![0; count as usize];
        call!(
            library,
            recv(
                bytes.as_mut_ptr(),
                count,
                constants.byte,
                source,
                tag,
                self.communicator,
                &mut status
            )
        );
        let inbox = &mut self.inboxes[source as Image];
        match TAGS[tag as usize] {
            Tag::Stream if inbox.stream.is_empty() => inbox.stream = bytes.into(),
            Tag::Stream => inbox.stream.extend(bytes),
            Tag::Signal => inbox.signals += 1,
            Tag::Stopped => inbox.has_stopped = true,
            Tag::Reply => inbox.reply = Some(bytes),
            Tag::Request => {
                self.send(library, source as Image, Tag::Reply, request::serve(&bytes));
                self.has_sent_all(library);
            }
        }
        true
    }
}
