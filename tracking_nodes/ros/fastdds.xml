<?xml version="1.0" encoding="UTF-8"?>
<!-- For processes that publish images or clouds. Fast DDS gives each 0.5 MB of shared memory, and a
     subscriber that is killed never returns what it held, until no large message fits any more. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>roomy_memory</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="tracking_nodes_publisher" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>roomy_memory</transport_id>
      </userTransports>
      <!-- A process that starts later often misses the one reply to its greeting, and then waits
           for the next announcement. By default that comes every 3 s. -->
      <builtin>
        <discovery_config>
          <leaseAnnouncement><sec>0</sec><nanosec>250000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
