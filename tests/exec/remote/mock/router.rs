//! Carries each gRPC call to its method of the mock, unless a fault is in the way.

use super::{Replies, State};
use prost::Message;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tonic::body::Body;
use tonic::codegen::tokio_stream::{self, StreamExt};
use tonic::codegen::{BoxFuture, BoxStream, Service, http};
use tonic::{Request, Response, Status, Streaming};

#[derive(Clone)]
pub struct Router(pub Arc<Mutex<State>>);

/// On the wire every method is a stream of requests and a stream of replies.
struct Method<Q, A>(Router, fn(&mut State, Vec<Q>) -> Replies<A>);

impl<Q: Send + 'static, A: Send + 'static> tonic::server::StreamingService<Q> for Method<Q, A> {
    type Response = A;
    type ResponseStream = BoxStream<A>;
    type Future = BoxFuture<Response<BoxStream<A>>, Status>;

    fn call(&mut self, request: Request<Streaming<Q>>) -> Self::Future {
        let (Router(state), handle) = (self.0.clone(), self.1);
        Box::pin(async move {
            let requests = request.into_inner().collect::<Result<_, _>>().await?;
            let mut state = state.lock().unwrap();
            let replies = tokio_stream::iter(handle(&mut state, requests)?);
            // The pause lets a message leave before the error after it.
            let replies = replies.then(|reply| async {
                if reply.is_err() {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                reply
            });
            let stays_open = state.has_no_workers && state.calls.last().unwrap().0 == "Execute";
            let end = tokio_stream::pending().take(usize::from(stays_open));
            Ok(Response::new(Box::pin(replies.chain(end)) as BoxStream<A>))
        })
    }
}

impl State {
    /// Records a call, and returns its fault as `faults` would hold it.
    fn arrive(&mut self, call: (String, http::HeaderMap)) -> Option<Option<Status>> {
        let method = call.0.clone();
        self.calls.push(call);
        self.arrivals.push((method.clone(), Instant::now()));
        let executes = ["GetCapabilities", "Execute", "WaitExecution"].contains(&method.as_str());
        if self.storage.is_some() && !executes {
            return Some(Some(Status::unimplemented(method)));
        }
        let next = self.next_faults.get_mut(method.as_str()).and_then(Vec::pop);
        next.map(Some).or(self.faults.get(method.as_str()).cloned())
    }
}

impl Router {
    async fn answer<Q, A>(
        self,
        request: http::Request<Body>,
        handle: fn(&mut State, Vec<Q>) -> Replies<A>,
    ) -> http::Response<Body>
    where
        Q: Message + Default + 'static,
        A: Message + 'static,
    {
        let mut grpc = tonic::server::Grpc::new(tonic_prost::ProstCodec::<A, Q>::default());
        grpc.streaming(Method(self, handle), request).await
    }

    fn gathers_look_ups(&self) -> bool {
        let state = self.0.lock().unwrap();
        state.count("GetActionResult") < state.look_ups_at_once
    }

    /// If not, the look-up takes a moment, during which it counts as in flight.
    async fn is_overloaded(&self) -> bool {
        {
            let mut state = self.0.lock().unwrap();
            match state.max_look_ups {
                Some(most) if state.look_ups_in_flight < most => state.look_ups_in_flight += 1,
                limit => return limit.is_some(),
            }
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
        self.0.lock().unwrap().look_ups_in_flight -= 1;
        false
    }

    async fn route(self, request: http::Request<Body>) -> http::Response<Body> {
        let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
        let call = (method.clone(), request.headers().clone());
        let fault = self.0.lock().unwrap().arrive(call);
        match fault {
            Some(Some(status)) => return status.into_http(),
            Some(None) => return std::future::pending().await,
            None => {}
        }
        while method == "GetActionResult" && self.gathers_look_ups() {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        if method == "GetActionResult" && self.is_overloaded().await {
            return Status::resource_exhausted("too many calls").into_http();
        }
        match method.as_str() {
            "GetCapabilities" => self.answer(request, State::capabilities).await,
            "GetActionResult" => self.answer(request, State::get_result).await,
            "UpdateActionResult" => self.answer(request, State::put_result).await,
            "FindMissingBlobs" => self.answer(request, State::find_missing).await,
            "BatchUpdateBlobs" => self.answer(request, State::write_batch).await,
            "BatchReadBlobs" => self.answer(request, State::read_batch).await,
            "Write" => self.answer(request, State::write).await,
            "Read" => self.answer(request, State::read).await,
            "Execute" => self.answer(request, State::execute).await,
            "WaitExecution" => self.answer(request, State::wait).await,
            _ => Status::unimplemented(method).into_http(),
        }
    }
}

impl Service<http::Request<Body>> for Router {
    type Response = http::Response<Body>;
    type Error = Infallible;
    type Future = BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let router = self.clone();
        Box::pin(async { Ok(router.route(request).await) })
    }
}
