#include "serve/refit_request.hpp"

#include <string_view>

#include "tpczip/refit.hpp"

namespace tpczip::app {

void refitRequestedTracks(Parcel& request, Parcel& reply) {
  const nlohmann::json& asked = request.body;
  // On a CPU the Views point into the request.
  const auto receive = [&]<class T>(const char* name, DeviceView<T>& view) {
    const std::string_view bytes = request.bytesAt(asked.at("columns").at(name));
    const Kokkos::View<T*, Kokkos::HostSpace> values(reinterpret_cast<T*>(const_cast<char*>(bytes.data())),
                                                     bytes.size() / sizeof(T));
    view = Kokkos::create_mirror_view_and_copy(DeviceSpace(), values);
  };
  DeviceFrame frame;
  frame.solenoidBz = asked.at("solenoidBz");
  receive("nClusters", frame.nClusters);
  receive("time", frame.time);
  receive("pad", frame.pad);
  receive("qTot", frame.qTot);
  receive("tracks/ok", frame.ok);
  receive("tracks/nHits", frame.nHits);
  receive("hits/cluster", frame.hitCluster);
  receive("hits/state", frame.hitState);

  Workspace workspace;
  DeviceView<TrackFit> onDevice;
  refitTracks(ExecSpace(), frame, {.driftSpeed = asked.at("driftSpeed").get<double>()}, workspace, onDevice);
  const auto fits = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), onDevice);

  const auto give = [&]<class T>(const char* name, T TrackFit::* member) {
    T* const values = static_cast<T*>(reply.allocate(fits.size() * sizeof(T), alignof(T)));
    for (std::size_t track = 0; track < fits.size(); ++track) values[track] = fits.data()[track].*member;
    reply.body["columns"][name] = reply.add(std::string_view(reinterpret_cast<char*>(values), fits.size() * sizeof(T)));
  };
  give("pt", &TrackFit::pt);
  give("p", &TrackFit::p);
  give("eta", &TrackFit::eta);
  give("phi", &TrackFit::phi);
  give("tanl", &TrackFit::tanl);
  give("dca", &TrackFit::dca);
  give("t0", &TrackFit::t0);
  give("dEdx", &TrackFit::dEdx);
  give("meanQTot", &TrackFit::meanQTot);
  give("rmsXY", &TrackFit::rmsXY);
  give("rmsZ", &TrackFit::rmsZ);
  give("charge", &TrackFit::charge);
  give("side", &TrackFit::side);
  give("crosses", &TrackFit::crosses);
}

}  // namespace tpczip::app
